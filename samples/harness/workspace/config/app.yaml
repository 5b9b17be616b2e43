version: 1.4.0
server:
  port: 8080
  debug: true
database:
  port: 5432
  pool: 5
