"""Commands that run the stack."""

import os
from importlib import import_module
from typing import Annotated, Literal

from typer import Argument, Option

Port = Annotated[
    int | None,
    Option(metavar="P", help="The monitor's port (8000). The registry takes P+1, the cloud P+2."),
]
MqttPort = Annotated[int | None, Option(metavar="M", help="The broker's port (1883).")]
Host = Annotated[str | None, Option(help="The address to listen on. Default: loopback.")]
Supervised = Annotated[bool, Option("--supervised", hidden=True)]


def up(
    demo: Annotated[bool, Option("--demo", help="Add a simulated shop floor.")] = False,
    port: Port = None,
    mqtt_port: MqttPort = None,
    host: Host = None,
) -> None:
    """Run the whole stack in the data directory, until Ctrl-C."""
    from shaftwatch_services.cli.supervisor import run_stack
    from shaftwatch_services.runtime.settings import load_settings

    run_stack(load_settings(port=port, mqtt_port=mqtt_port, host=host), demo)


def serve(
    service: Annotated[
        Literal["registry", "cloud", "edge", "monitor", "broker", "witness"], Argument()
    ],
    port: Port = None,
    mqtt_port: MqttPort = None,
    host: Host = None,
    supervised: Supervised = False,
) -> None:
    """Run one service. The edge listens on P+3, and a witness on P+4."""
    from shaftwatch_services.runtime.files import exclusively, jointly
    from shaftwatch_services.runtime.process import end_with_parent, start_logging
    from shaftwatch_services.runtime.provision import ensure_provisioned
    from shaftwatch_services.runtime.settings import load_settings

    # The services' matrices are small: more threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if supervised:
        end_with_parent()
    settings = load_settings(port=port, mqtt_port=mqtt_port, host=host)
    start_logging(service)
    ensure_provisioned(settings, service)
    package = "runtime.broker" if service == "broker" else service
    lock = settings.folder(service) / ".lock"
    lock.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Replicas take turns in their database. Their lock still keeps a restore out.
    on_postgres = service in ("monitor", "cloud") and settings.database_url is not None
    hold = jointly if service == "registry" or on_postgres else exclusively
    with hold(lock, f"the {service} is already running in {settings.data_dir}"):
        import_module(f"shaftwatch_services.{package}.service").serve(settings)


def init(
    postgres: Annotated[bool, Option("--postgres", help="Also make database passwords.")] = False,
    broker: Annotated[
        bool, Option("--broker", help="Only write Mosquitto's settings, in a folder made before.")
    ] = False,
) -> None:
    """Make each service's keys and secrets, and enrol the edge and the cloud.

    `up` does this by itself. Nothing that exists is replaced.
    """
    from shaftwatch_services.runtime.broker.mosquitto import write_mosquitto_files
    from shaftwatch_services.runtime.provision import provision, provision_postgres
    from shaftwatch_services.runtime.settings import load_settings

    settings = load_settings()
    if broker:
        write_mosquitto_files(settings)
        return
    provision(settings)
    write_mosquitto_files(settings)
    if postgres:
        provision_postgres(settings)
    print(f"Each service's secrets are in its folder of {settings.data_dir}")
