#!/bin/bash
# Fixed dates give the same commit hashes in every build.
set -e
git init -q -b main
git config user.name dev
git config user.email dev@example.com
git config gc.reflogExpire never
git config gc.reflogExpireUnreachable never
commit() {
    git add -A
    GIT_AUTHOR_DATE="$1T10:00:00Z" GIT_COMMITTER_DATE="$1T10:00:00Z" git commit -qm "$2"
}

cat > client.py <<'END'
def fetch(send, url):
    return send(url)
END
printf 'timeout = 10\n' > settings.ini
commit 2025-03-03 "Add the HTTP client"

git checkout -qb retry-logic
cat > client.py <<'END'
def fetch(send, url, attempts=3):
    for attempt in range(attempts):
        try:
            return send(url)
        except ConnectionError:
            if attempt == attempts - 1:
                raise
END
commit 2025-03-04 "Retry failed requests"
printf 'timeout = 10\nbackoff = 0.5\n' > settings.ini
commit 2025-03-05 "Make the pause configurable"

git checkout -q main
printf 'timeout = 30\n' > settings.ini
commit 2025-03-06 "Raise the timeout"
git branch -qD retry-logic
