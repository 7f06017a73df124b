- id: scg-check
  name: scg check
  description: Fails if the commit changes what a public function or class does.
  entry: scg check --git HEAD
  language: python
  pass_filenames: false
