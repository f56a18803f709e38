package program

import "sayso/approvals/risk/rule"

var processes = []Program{
	{Names: "kill pkill killall skill", Model: Kill},
	{Names: "killall5", Risks: []Risk{{rule.KillEverything, "always"}}},
	{Names: "fuser", Risks: []Risk{{rule.ForceKill, "-k|--kill"}}},
	{Names: "xkill", Risks: []Risk{{rule.ForceKill, "always"}}},
	{Names: "shutdown", Safe: "-c|-k|--show", Risks: []Risk{{rule.Shutdown, "always"}}},
	{Names: "reboot halt poweroff", Safe: "-w|--wtmp-only", Risks: []Risk{{rule.Shutdown, "always"}}},
	{Names: "init telinit", Risks: []Risk{{rule.Shutdown, "0|6"}, {rule.Service, "1|2|3|4|5|s"}}},
	{Names: "kexec", Risks: []Risk{{rule.Shutdown, "-e|--exec|-f"}, {rule.Settings, "-l|--load"}}},
	{Names: "systemctl", Values: "-t --type -p --property -s --signal -H --host -M --machine -n --lines -o --output --state --root", Style: Exact, Safe: "--dry-run",
		Does: []Effect{{PrintsVariable, "= if show-environment"}},
		Risks: []Risk{
			{rule.Shutdown, "reboot|poweroff|halt|kexec|soft-reboot; start|isolate reboot.target|poweroff.target|halt.target"},
			{rule.GateStop, "stop|disable|mask|kill|freeze|restart|try-restart|reload-or-restart|edit|revert|clean|set-property ... sayso|sayso.*|sayso@*|says*|say*.service"},
			{rule.Service, "stop|disable|mask|kill|freeze|restart|try-restart|isolate|edit|revert|clean|set-property|set-default|set-environment|rescue|emergency|exit|suspend|hibernate|hybrid-sleep"},
			{rule.Schedule, "enable|link|add-wants"},
		}},
	{Names: "service rc-service invoke-rc.d", Risks: []Risk{{rule.GateStop, "sayso stop|restart|force-stop"}, {rule.Service, "* stop|force-stop|restart|zap"}}},
	{Names: "update-rc.d chkconfig rc-update sysrc", Risks: []Risk{{rule.Service, "... disable|remove|off|del|delete; --del"}, {rule.Schedule, "... enable|defaults|on|add; --add"}}},
	{Names: "sv s6-svc supervisorctl monit initctl", Risks: []Risk{{rule.Service, "stop|down|shutdown|kill|force-stop|remove; -d|-k"}}},
	{Names: "pm2 forever", Risks: []Risk{{rule.Service, "kill|stopall; stop|delete|del all"}, {rule.Schedule, "startup"}}},
	{Names: "nginx", Values: "-s -c -g -p", Risks: []Risk{{rule.Service, "-s=stop|-s=quit"}}},
	{Names: "apachectl apache2ctl httpd caddy", Values: "-k -h", Does: []Effect{{ReadsTree, "-h|--root"}}, Risks: []Risk{{rule.Service, "stop|graceful-stop; -k=stop"}}},
	{Names: "launchctl", Does: []Effect{{Runs, "2 if asuser|bsexec; -- if submit"}, {PrintsVariable, "1 if getenv; = if export"}}, Risks: []Risk{
		{rule.Shutdown, "reboot"},
		{rule.GateStop, "unload|bootout|remove|stop|kill|disable|kickstart ... *sayso*"},
		{rule.Service, "unload|bootout|remove|stop|kill|disable; kickstart -k"},
		{rule.Schedule, "load|bootstrap|submit|enable"},
		{rule.Settings, "setenv|config; limit * *"}}},
	{Names: "loginctl", Risks: []Risk{{rule.KillBroad, "terminate-*|kill-*"}, {rule.Settings, "enable-linger|disable-linger"}}},
	{Names: "crontab", Values: "-u", Safe: "-l|-T|-V", Risks: []Risk{{rule.Schedule, "always"}}},
	{Names: "at batch", Values: "-f -q -t", Safe: "-l|-c|-V", Does: []Effect{{RunsInput, "="}}, Risks: []Risk{{rule.Schedule, "always"}}},
	{Names: "atrm", Risks: []Risk{{rule.Schedule, "*"}}},
	{Names: "gdb lldb", Values: "-p -pid -ex -x -o -n", Style: Words, Does: []Effect{{Runs, "1 if --args"}},
		Risks: []Risk{{rule.Inspect, "-p|--pid|--attach-pid|--attach-name|-ex=attach*"}, {rule.RunUnknown, "-ex=shell*|-ex=!*|-o=shell*|-o=platform*shell*"}}},
	{Names: "gcore procdump frida frida-trace reptyr", Risks: []Risk{{rule.Inspect, "always"}}},
	{Names: "dbus-send busctl gdbus qdbus", Risks: []Risk{{rule.Service, "... *poweroff|*reboot|*stopunit|*starttransientunit|*suspend"}}},
	{Names: "stress stress-ng", Risks: []Risk{{rule.Settings, "!-t|--timeout"}}},
}
