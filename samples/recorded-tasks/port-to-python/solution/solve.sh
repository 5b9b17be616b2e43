#!/bin/bash
set -e
cd /app
cat > topwords.py <<'END'
import re
import sys
from collections import Counter

top = int(sys.argv[1]) if len(sys.argv) > 1 else 5
words = Counter(word.lower() for word in re.findall("[A-Za-z]{3,}", sys.stdin.read()))
for word, count in sorted(words.items(), key=lambda item: (-item[1], item[0]))[:top]:
    print(f"{word:<12}{count:>4}")
END
