schemaVersion: "3"
kind: set
args: {a: {default: x}}
kits:
  - {ref: a.test/one:1, args: {b: "${{ kit.args.a }}"}}
