schemaVersion: "1"
name: shop-${{ env.args.stage }}
agent: shell
args:
  stage: {default: test, enum: [test, live], description: Where it runs}
  port: {default: "80", pattern: "[0-9]+"}
kits:
  - ./tools
  - {source: acme/kit:1, args: {stage: "${{ env.args.stage }}"}}
workspace: {path: "${{ env.projectDir }}", clone: true}
additionalWorkspaces: [{path: ../docs, readOnly: true, target: /docs}]
mounts: {/cache: cache}
env: &shared {A: 1, B: "$${{ env.fileDir }}"}
entrypoint: [sh]
cmd: [-l]
sandboxOptions: {cpus: 1, memory: 1g, skills: readwrite, template: base, pullPolicy: never, usb: [a]}
secrets:
  github: {command: gh auth token, refresh: 5m}
  shop: {value: key}
  vault: {ref: "op://a/b/c", snapshot: true}
registries: {registry.test: {username: {value: me}, secret: {command: cat token}}}
bindings: {shop: {apiKey: {domains: [api.test]}, oauth: {domains: ["*.auth.test"]}}}
ports:
  - sandbox: ${{ env.args.port }}
    host: 8080
    hostIP: "::1"
    protocol: tcp6
mcp: {servers: [{name: a, command: b, args: [c]}]}
lifecycle:
  initialize:
    - name: First
      timeout: 1m
      workdir: sub
      command: |
        ./setup.sh "$SBX_ENV_DIR/a b"
  preRemove: [{command: "true"}]
