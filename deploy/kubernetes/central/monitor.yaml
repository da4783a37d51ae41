apiVersion: apps/v1
kind: Deployment
metadata:
  name: monitor
spec:
  replicas: 2
  selector:
    matchLabels: {app: monitor}
  template:
    metadata:
      labels: {app: monitor}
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
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: monitor}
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
        - name: monitor
          image: shaftwatch-service
          command: [shaftwatch, serve, monitor]
          envFrom:
            - configMapRef: {name: settings}
          ports:
            - {name: http, containerPort: 8000}
          # A start may have a migration to run.
          startupProbe:
            httpGet: &alive {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 900
          readinessProbe: {httpGet: *alive, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {httpGet: *alive, timeoutSeconds: 10, failureThreshold: 6}
          securityContext: *locked
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: secret
          secret: {secretName: monitor}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: monitor
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: monitor}
---
apiVersion: v1
kind: Service
metadata:
  name: monitor
spec:
  selector: {app: monitor}
  ports:
    - {name: http, port: 8000}
