# Apart from the edge, so that it queues frames while the edge restarts.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: broker
spec:
  replicas: 1
  serviceName: broker
  selector:
    matchLabels: {app: broker}
  template:
    metadata:
      labels: {app: broker}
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
          command:
            - sh
            - -c
            - tar -xf /secret/folder.tar -C /data --skip-old-files && shaftwatch init --broker
          env:
            - {name: SHAFTWATCH_MQTT_TLS_PORT, value: "8883"}
            - {name: SHAFTWATCH_MQTT_TLS_CERT_FILE, value: /tls/tls.crt}
            - {name: SHAFTWATCH_MQTT_TLS_KEY_FILE, value: /tls/tls.key}
          securityContext: &locked
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 10m, memory: 128Mi}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: secret, mountPath: /secret, readOnly: true}
            - {name: tls, mountPath: /tls, readOnly: true}
      containers:
        - name: broker
          image: eclipse-mosquitto
          command: [sh, -c, cd /data/broker && exec mosquitto -c mosquitto.conf]
          ports:
            - {name: mqtt, containerPort: 1883}
            - {name: mqtts, containerPort: 8883}
          # It listens only once it has read its queue.
          startupProbe:
            tcpSocket: &alive {port: mqtt}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe: {tcpSocket: *alive}
          livenessProbe: {tcpSocket: *alive, failureThreshold: 6}
          securityContext: *locked
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: secret
          secret: {secretName: broker}
        - name: tls
          secret: {secretName: broker-tls}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: broker
spec:
  selector: {app: broker}
  ports:
    - {name: mqtt, port: 1883}
---
apiVersion: v1
kind: Service
metadata:
  name: sensors
spec:
  type: LoadBalancer
  selector: {app: broker}
  ports:
    - {name: mqtts, port: 8883}
