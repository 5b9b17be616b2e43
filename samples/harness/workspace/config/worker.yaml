queue: orders
retry:
  attempts 3
	delay: 10
