# Nothing passes but name look-ups, and what the policies below allow.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: closed
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
# Sensors come in over TLS only.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: broker
spec:
  podSelector:
    matchLabels: {app: broker}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 1883}]
      from:
        - podSelector:
            matchExpressions: [{key: app, operator: In, values: [edge]}]
        - namespaceSelector:
            matchLabels: {shaftwatch-access: granted}
    - ports: [{port: 8883}]
---
# It calls its broker, and the central site over HTTPS. Only a scraper calls it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: edge
spec:
  podSelector:
    matchLabels: {app: edge}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 8003}]
      from:
        - namespaceSelector:
            matchLabels: {shaftwatch-access: granted}
  egress:
    - ports: [{port: 443}]
    - ports: [{port: 1883}]
      to:
        - podSelector:
            matchExpressions: [{key: app, operator: In, values: [broker]}]
