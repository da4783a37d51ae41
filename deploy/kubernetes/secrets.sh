#!/bin/sh
# Prints a Secret for each named folder of a data directory that `shaftwatch init` made.
# Usage: secrets.sh DATA_DIR FOLDER... | kubectl create --namespace NAMESPACE --filename -
set -eu
data=${1:?name the data directory, and then its folders}
shift
for folder; do
    [ -d "$data/$folder" ] || { echo "there is no folder $data/$folder" >&2; exit 2; }
done
for folder; do
    cat <<END
---
apiVersion: v1
kind: Secret
metadata:
  name: $folder
data:
  folder.tar: $(tar -cf - -C "$data" "$folder" | base64 | tr -d '\n')
END
done
