"""The health of a device's link: what its packets show, and whether it will hold."""
