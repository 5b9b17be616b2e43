FROM python:3.12-bookworm
WORKDIR /app
COPY logs/ logs/
RUN gzip -n logs/app.log.2
