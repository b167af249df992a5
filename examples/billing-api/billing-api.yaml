# syntax=docker/sandbox-kit:3
#
# A kit to try things on. Its hosts are reserved names, so nothing answers there.
#
#   kitbox create shell --kit ./examples/billing-api --kit-arg team=invoices
schemaVersion: "3"
kind: mixin
displayName: Billing API
description: Opens one stage of a shop's billing API and writes its client settings
version: "1.0.0"

args:
  team:
    required: true
    # The name lands between quotes in settings.toml, so quotes must not fit.
    pattern: "[a-z][a-z0-9-]{1,30}"
    description: Who is billed, in lower case, such as invoices
  stage:
    default: staging
    enum: [sandbox, staging, production]
    description: The one stage that the sandbox may reach
    env: BILLING_STAGE

capabilities:
  - type: com.docker.sandbox/network-policy@1
    config:
      runtime:
        allow:
          - api.${{ kit.args.stage }}.shop.example:443

  - type: com.docker.sandbox/lifecycle@1
    config:
      files:
        - path: /home/agent/.config/billing/settings.toml
          mode: "0600"
          content: |
            team = "${{ kit.args.team }}"
            endpoint = "https://api.${{ kit.args.stage }}.shop.example"
