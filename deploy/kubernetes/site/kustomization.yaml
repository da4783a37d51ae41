# One site's edge and its Mosquitto. docs/kubernetes.md is the manual.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shaftwatch-site
resources:
  - namespace.yaml
  - broker.yaml
  - edge.yaml
  - policies.yaml
configMapGenerator:
  - name: settings
    literals:
      - SHAFTWATCH_URL=https://monitor.shaftwatch.example
      - SHAFTWATCH_REGISTRY_URL=https://registry.shaftwatch.example
      - SHAFTWATCH_CLOUD_URL=https://cloud.shaftwatch.example
      - SHAFTWATCH_CA_FILE=/ca/ca.crt
      - SHAFTWATCH_MQTT_HOST=broker
images:
  - {name: shaftwatch-service, newName: images.example/shaftwatch-service, newTag: 0.2.0}
  - {name: eclipse-mosquitto, newTag: "2.0"}
