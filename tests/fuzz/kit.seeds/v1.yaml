schemaVersion: "1"
kind: agent
name: one
agent: {image: image.test/one, aiFilename: A.md, entrypoint: {run: [one], args: [-p], ttyArgs: [-i]}}
network:
  allowedDomains: [a.test]
  serviceDomains: {a.test: api}
  serviceAuth: {api: {headerName: X-Key, valueFormat: "%s"}}
credentials: {sources: {api: {env: [API_KEY]}}}
environment: {proxyManaged: [API_KEY]}
secrets: [GH_TOKEN]
egress: {git.test: github}
oauth: {service: login, tokenEndpoint: {host: l.test, path: /t}, passthroughResponse: true}
tmpfs: {/scratch: 1g}
commands: {initFiles: [{path: /f, content: x}]}
memory: Hi
