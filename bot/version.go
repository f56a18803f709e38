package bot

import "runtime/debug"

// version is set by release builds: -ldflags "-X sayso/bot.version=1.2.3".
var version string

// Version is the release, or else the module version that the go command stamped.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}
