FROM python:3.12-bookworm
WORKDIR /app
COPY history.sh /tmp/history.sh
RUN bash /tmp/history.sh && rm /tmp/history.sh
