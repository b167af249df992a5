schemaVersion: "3"
kind: mixin
version: "1.2"
provides: [tool@1.2, "extra@${{ kit.args.release }}"]
integrates: ["node >= 20, < 23"]
conflicts: [rival]
args:
  port: {default: "8080", pattern: "[0-9]+", env: PORT}
  release: {default: "4.1", buildArg: RELEASE}
capabilities:
  - type: com.docker.sandbox/network-policy@2
    config:
      runtime:
        allow: [a.test, {hosts: [api.test], methods: [GET], paths: [/v1/**]}]
        deny: ["*.ads.test"]
  - type: com.docker.sandbox/credential@1
    optional: true
    config:
      service: api
      phase: [runtime]
      apiKey: {name: KEY, proxyManaged: true, inject: [{domain: api.test, scheme: bearer}]}
      oauth:
        tokenEndpoint: {host: a.test, path: /token}
        credentialFile: {path: ~/.token, structure: {token: "{{.AccessToken}}", n: [1, null]}}
  - type: com.docker.sandbox/lifecycle@1
    config:
      install: [{command: "echo ${{ kit.env.PORT }}", env: [PORT]}]
      startup: [{command: [serve], background: true}]
      files: [{path: /etc/tool, content: text, mode: "0600"}]
  - {type: com.docker.sandbox/port@1, config: {container: "${{ kit.args.port }}"}}
  - {type: com.docker.sandbox/host-port@1, config: {host: 5432}}
  - {type: com.docker.sandbox/volume@1, config: {path: /data, size: 2g, mode: "700"}}
  - {type: com.docker.sandbox/host-mount@1, config: {path: /cache}}
  - {type: com.docker.sandbox/resources@1, config: {cpu: 1.5, memory: 512m}}
  - {type: com.docker.sandbox/agent-context@1, config: {directory: /d, filename: A.md, content: Hi}}
  - {type: com.docker.sandbox/agent-skills@1, config: {path: /skills, mode: readwrite}}
  - {type: com.docker.sandbox/agent-skill@1, config: {path: /opt/review}}
  - {type: com.docker.sandbox/agent-sessions@1, config: {prompt: [-p, "{{.Prompt}}"], list: ls}}
  - {type: com.docker.sandbox/agent-interactive-sessions@1, config: {newSession: []}}
  - {type: com.docker.sandbox/acp@1, config: {agent: tool, command: [acp], env: {A: b}}}
  - {type: com.docker.sandbox/ssh-agent@1, config: {phase: runtime, unrestricted: false, sign: [git]}}
  - group:
      optional: true
      capabilities:
        - {type: com.docker.sandbox/dockerd@1, config: {autoStart: false}}
        - {type: com.docker.sandbox/privileged@1}
        - {type: a.test/other@1, config: {any: thing}}
