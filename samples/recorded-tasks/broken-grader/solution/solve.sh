#!/bin/bash
set -e
cd /app
tr -d ' ' < subscribers.txt | tr 'A-Z' 'a-z' | sort -u > unique.txt
