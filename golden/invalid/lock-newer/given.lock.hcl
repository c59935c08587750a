format = 99

something "new" {}
