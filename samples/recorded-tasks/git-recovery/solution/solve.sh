#!/bin/bash
set -e
cd /app
tip=$(git log -g --format='%H %gs' | grep 'Make the pause configurable' | cut -d' ' -f1)
git merge "$tip" || true
printf 'timeout = 30\nbackoff = 0.5\n' > settings.ini
git commit -am "Merge retry-logic"
