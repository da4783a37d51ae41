"""MQTT topics. Each goes on with a device's SCID, so no user's text is ever part of one."""

FRAMES = "shaftwatch/v1/frames/"
CONFIRMED = "shaftwatch/v1/confirmed/"
HEALTH = "shaftwatch/v1/health/"
# After the SCID comes the action, so that one kind of advice never replaces another.
ADVISORY = "shaftwatch/v1/advisory/"
