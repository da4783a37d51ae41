# The Secret only fills an empty volume: the edge's key may have been rotated since.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: edge
spec:
  replicas: 1
  serviceName: edge
  selector:
    matchLabels: {app: edge}
  template:
    metadata:
      labels: {app: edge}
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
          command: [tar, -xf, /secret/folder.tar, -C, /data, --skip-old-files]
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
        - name: edge
          image: shaftwatch-service
          command: [shaftwatch, serve, edge]
          envFrom:
            - configMapRef: {name: settings}
          ports:
            - {name: http, containerPort: 8003}
          # A start may have a migration to run.
          startupProbe:
            httpGet: &alive {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 900
          readinessProbe: {httpGet: *alive, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {httpGet: *alive, timeoutSeconds: 10, failureThreshold: 6}
          securityContext: *locked
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: ca, mountPath: /ca, readOnly: true}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: secret
          secret: {secretName: edge}
        - name: ca
          configMap: {name: ca}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: edge
spec:
  selector: {app: edge}
  ports:
    - {name: http, port: 8003}
