# People and commands need only the monitor. An edge also follows the registry, and fetches models.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shaftwatch
spec:
  tls:
    - secretName: ingress-tls
      hosts: [monitor.shaftwatch.example, registry.shaftwatch.example, cloud.shaftwatch.example]
  rules:
    - host: monitor.shaftwatch.example
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: monitor, port: {name: http}}
    - host: registry.shaftwatch.example
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: registry, port: {name: http}}
    - host: cloud.shaftwatch.example
      http:
        paths:
          - path: /api/v1/models
            pathType: Prefix
            backend:
              service: {name: cloud, port: {name: http}}
