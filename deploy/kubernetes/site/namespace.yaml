apiVersion: v1
kind: Namespace
metadata:
  name: shaftwatch-site
  labels:
    pod-security.kubernetes.io/enforce: restricted
