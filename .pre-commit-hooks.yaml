- id: talosgen-check
  name: talosgen render --check
  description: Fails when the spec is invalid, or the lock or module is out of date. List it once for each spec.
  language: golang
  entry: talosgen render --check
  pass_filenames: false
  # A spec can read a file of any name, and a base outside its folder.
  always_run: true
