#!/bin/bash
set -e
cd /app
mkdir tls
openssl req -x509 -newkey rsa:2048 -nodes -days 90 -keyout tls/server.key -out tls/server.crt \
    -subj /CN=dev.example.test -addext subjectAltName=DNS:dev.example.test,DNS:localhost
chmod 600 tls/server.key
