machine:
  sysctls:
    a: b
   c: d
