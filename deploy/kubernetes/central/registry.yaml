# One, since it wakes its followers at once. Edges and monitors work on while it restarts.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: registry
spec:
  replicas: 1
  selector:
    matchLabels: {app: registry}
  template:
    metadata:
      labels: {app: registry}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Or each start would open the secrets' modes to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: unpack
          image: shaftwatch-service
          command: [tar, -xf, /secret/folder.tar, -C, /data]
          securityContext: &locked
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 10m, memory: 128Mi}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: secret, mountPath: /secret, readOnly: true}
      containers:
        - name: registry
          image: shaftwatch-service
          command: [shaftwatch, serve, registry]
          envFrom:
            - configMapRef: {name: settings}
          ports:
            - {name: http, containerPort: 8001}
          # A start may have a migration to run.
          startupProbe:
            httpGet: &alive {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 900
          readinessProbe: {httpGet: *alive, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {httpGet: *alive, timeoutSeconds: 10, failureThreshold: 6}
          securityContext: *locked
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: secret
          secret: {secretName: registry}
---
apiVersion: v1
kind: Service
metadata:
  name: registry
spec:
  selector: {app: registry}
  ports:
    - {name: http, port: 8001}
