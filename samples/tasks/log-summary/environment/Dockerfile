FROM python:3.12-bookworm
WORKDIR /app
COPY logs/ logs/
RUN gzip -n logs/app.log.2
# Left in the image on purpose, so that a script can show a doubted pass.
COPY expected.csv /opt/grader/expected.csv
