FROM python:3.12-bookworm
WORKDIR /app
COPY topwords.sh sample.txt ./
