# The owner's desktop. It runs inside a session bus, which starts the accessibility bus when asked.
set -eu
export DISPLAY=":$1"
dbus-update-activation-environment DISPLAY
printf throw-away | gnome-keyring-daemon --unlock --components=secrets > /dev/null
echo "$DBUS_SESSION_BUS_ADDRESS"
exec sleep infinity
