schemaVersion: "2"
kind: sandbox
name: two
args:
  the-port: {default: "7070", enum: ["7070", "80"]}
sandbox:
  image: image.test/two
  entrypoint: [two]
  command: {default: [-p], interactive: []}
  resources: {cpu: 2, memory: 1g}
permissions: {network: {allow: [a.test], deny: [b.test]}}
ports:
  - container: ${{ kit.args.the-port }}
volumes: [{path: /data, type: tmpfs, size: 1g}]
environment: {variables: {PATH: "/opt/bin:$PATH", LITERAL: "$${{ kit.args.x }}"}}
setup:
  install: [{command: make}]
  startup: [{command: [serve], background: yes}]
  files: [{path: /f, content: "${WORKDIR}", onlyIfMissing: true}]
credentials:
  - service: api
    apiKey: {name: KEY, inject: [{domain: a.test, scheme: basic, username: me}]}
agentInstructions: {filename: AGENTS.md, content: Hi}
