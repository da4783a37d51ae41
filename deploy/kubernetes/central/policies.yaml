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
# It calls nobody.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: postgres
spec:
  podSelector:
    matchLabels: {app: postgres}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 5432}]
      from:
        - podSelector:
            matchExpressions: [{key: app, operator: In, values: [registry, cloud, monitor]}]
---
# Its witnesses and peers may be anywhere.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: registry
spec:
  podSelector:
    matchLabels: {app: registry}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 8001}]
      from:
        - podSelector:
            matchExpressions: [{key: app, operator: In, values: [cloud, monitor]}]
        - namespaceSelector:
            matchLabels: {shaftwatch-access: granted}
  egress: [{}]
---
# It reads users' files, and can reach only the registry and the database.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: cloud
spec:
  podSelector:
    matchLabels: {app: cloud}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 8002}]
      from:
        - podSelector:
            matchExpressions: [{key: app, operator: In, values: [monitor]}]
        - namespaceSelector:
            matchLabels: {shaftwatch-access: granted}
  egress:
    - ports: [{port: 8001}, {port: 5432}]
      to:
        - podSelector:
            matchExpressions: [{key: app, operator: In, values: [registry, postgres]}]
---
# Its notifiers may be anywhere.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: monitor
spec:
  podSelector:
    matchLabels: {app: monitor}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 8000}]
      from:
        - namespaceSelector:
            matchLabels: {shaftwatch-access: granted}
  egress: [{}]
