apiVersion: v1
kind: Namespace
metadata:
  name: shaftwatch
  labels:
    pod-security.kubernetes.io/enforce: restricted
