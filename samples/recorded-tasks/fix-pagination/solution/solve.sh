#!/bin/bash
set -e
cd /app
sed -i 's|total // size|-(-total // size)|; s|if number > page_count|if not 1 <= number <= page_count|' shop/paging.py
