# Each replica runs one training job at a time.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cloud
spec:
  replicas: 2
  selector:
    matchLabels: {app: cloud}
  template:
    metadata:
      labels: {app: cloud}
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
            matchLabels: {app: cloud}
      initContainers:
        - name: unpack
          image: shaftwatch-cloud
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
        - name: cloud
          image: shaftwatch-cloud
          command: [shaftwatch, serve, cloud]
          envFrom:
            - configMapRef: {name: settings}
          ports:
            - {name: http, containerPort: 8002}
          # A start may have a migration to run.
          startupProbe:
            httpGet: &alive {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 900
          readinessProbe: {httpGet: *alive, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {httpGet: *alive, timeoutSeconds: 10, failureThreshold: 6}
          securityContext: *locked
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 8Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: secret
          secret: {secretName: cloud}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cloud
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: cloud}
---
apiVersion: v1
kind: Service
metadata:
  name: cloud
spec:
  selector: {app: cloud}
  ports:
    - {name: http, port: 8002}
