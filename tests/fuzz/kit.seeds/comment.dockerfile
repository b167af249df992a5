# kit:
#   schemaVersion: "3"
#   kind: workload
FROM scratch
