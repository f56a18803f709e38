package program

import (
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

var network = []Program{
	{Names: "curl curlie", Style: Exact, Model: Curl,
		Values: `-o --output --output-dir -d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form --form-string
			-T --upload-file -H --header -X --request -u --user -A --user-agent -e --referer -b --cookie -c --cookie-jar -D --dump-header
			-x --proxy -m --max-time --connect-timeout -w --write-out -K --config -E --cert --key --cacert --capath -r --range -C --retry
			--retry-delay --retry-max-time --url --url-query --resolve --connect-to --unix-socket --interface --limit-rate --max-redirs --proto
			--proto-redir --oauth2-bearer --aws-sigv4 --netrc-file --trace --trace-ascii --stderr --noproxy --socks5 --socks5-hostname
			--mail-from --mail-rcpt --max-filesize --ciphers --variable -Q --quote -U -y -Y -z`,
		Does:  []Effect{{Writes, "-c|--cookie-jar|-D|--dump-header|--trace|--trace-ascii|--stderr"}, {Reads, "-K|--config"}},
		Risks: []Risk{{rule.ContainerEscape, "--unix-socket=*docker.sock|--unix-socket=*containerd.sock -d|--data|--json|-X=post|-X=delete"}, {rule.SendMessage, "--mail-rcpt"}}},
	{Names: "wget wget2", Style: Exact, Model: Wget, Safe: "--spider",
		Values: `-O --output-document -o --output-file -a -P --directory-prefix --post-data --post-file --body-data --body-file --method --header
			-U --user-agent -t --tries -T --timeout -w -i --input-file -e --execute --user --password -A -R -l -D --use-askpass`,
		Does: []Effect{{Writes, "-o|--output-file|-a"}, {Reads, "-i|--input-file"}, {Launches, "--use-askpass"}}},
	{Names: "http https xh xhs", Values: "-o --output -a --auth -A --session --raw -p --print", Style: Exact, Model: HTTPie, Safe: "--offline"},
	{Names: "aria2c axel fetch lwp-download lwp-request lynx w3m links iwr irm invoke-webrequest invoke-restmethod", Values: "-o --out -d --dir", Does: []Effect{{Downloads, "all"}, {Writes, "-o|--out"}}},
	{Names: "ssh autossh mosh rsh dbclient", Values: "-b -B -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w", Style: Exact, Model: SSH, Safe: "-G|-V|-Q",
		Does:  []Effect{{RunsRemote, "2"}},
		Risks: []Risk{{rule.Expose, "-R|-w|-g|-L=0.0.0.0:*|-D=0.0.0.0:*|-o=remoteforward*"}, {rule.NetworkConfig, "-D"}}},
	{Names: "pdsh pssh parallel-ssh clush", Values: "-w -h -H -l -g -t -p", Style: Ordered, Does: []Effect{{RunsRemote, "1"}}},
	{Names: "scp rcp", Values: "-c -F -i -J -l -o -P -S", Style: Exact, Model: Sync, Does: []Effect{{Launches, "-S"}}},
	{Names: "rsync", Style: Exact, Model: Sync, Safe: "-n|--dry-run|--list-only",
		Values: `-e --rsh --rsync-path --exclude --include --exclude-from --include-from --files-from -f --filter --port --bwlimit --timeout
			--chmod --chown --link-dest --backup-dir --log-file --password-file -T -B`,
		Does: []Effect{{Launches, "-e|--rsh"}, {RunsText, "--rsync-path"}}, Risks: []Risk{{rule.Expose, "--daemon"}}},
	{Names: "sftp ftp lftp tftp ncftp smbclient", Values: "-b -i -P -o -F -c -e -u -U", Does: []Effect{{Connects, "1"}, {Obeys, "="}},
		Risks: []Risk{{rule.Upload, "-b|-T|-c=*put*|-e=*put*|-e=*mirror*-r*|-c=*mirror*-r*; ... put|mput"}, {rule.RemoteDelete, "-c=rm*|-e=rm*|-c=del*; rm|del|delete|mdelete|rmdir"}}},
	{Names: "sshfs curlftpfs s3fs gcsfuse", Risks: []Risk{{rule.Upload, "* *"}}},
	{Names: "ab hey siege wrk", Values: "-p -u -D -n -c", Risks: []Risk{{rule.Upload, "-p|-u|-D !*localhost*|*127.0.0.1*"}}},
	{Names: "lp lpr cancel", Values: "-h -H", Risks: []Risk{{rule.Upload, "-h|-H"}}},
	{Names: "logger", Values: "-n --server -f -t -p", Does: []Effect{{Connects, "-n|--server"}}, Risks: []Risk{{rule.Upload, "-n|--server -f|--file"}}},
	{Names: "grpcurl", Values: "-d -H -proto", Style: Words, Does: []Effect{{Connects, "1"}}},
	{Names: "ncftpput ftpput ffsend mega-put megaput", Risks: []Risk{{rule.Upload, "*"}}},
	{Names: "croc wormhole magic-wormhole", Does: []Effect{{Uploads, "all if send"}}},
	{Names: "pastebinit wgetpaste gist haste termbin", Risks: []Risk{{rule.Upload, "always"}}},
	{Names: "nc ncat netcat nc.traditional nc.openbsd cryptcat", Values: "-e -c --exec --sh-exec --lua-exec -p -s -w -i -q -x -X", Safe: "-z",
		Does: []Effect{{Connects, "1 if !-l|--listen; =* if -l|--listen"}}, Risks: []Risk{{rule.RemoteShell, "-e|-c|--exec|--sh-exec|--lua-exec"}, {rule.Expose, "-l|--listen !localhost|127.0.0.1"}}},
	{Names: "telnet websocat wscat gnutls-cli", Does: []Effect{{Connects, "1"}}, Risks: []Risk{{rule.RemoteShell, "... sh-c:*|exec:*|cmd:*"}}},
	{Names: "websocketd shellinaboxd wetty pwncat rcat sbd tcpserver", Risks: []Risk{{rule.RemoteShell, "*"}}},
	{Names: "socket", Risks: []Risk{{rule.RemoteShell, "-p"}}},
	{Names: "sshd dropbear", Safe: "-t|-T|-V", Risks: []Risk{{rule.Expose, "-o|-p|-f|-B"}}},
	{Names: "code-server openvscode-server", Risks: []Risk{{rule.Expose, "--auth=none|--without-connection-token|--link"}}},
	{Names: "jupyter jupyter-lab jupyter-notebook", Risks: []Risk{{rule.Expose, "--ip=0.0.0.0 --NotebookApp.token|--ServerApp.token|--IdentityProvider.token"}}},
	{Names: "socat", Style: Words, Model: Socat},
	{Names: "dig nslookup host drill ping ping6 traceroute whois finger", Values: "-c -t -p -W -w -i -s", Does: []Effect{{Resolves, "all"}, {Reads, "-f"}},
		Risks: []Risk{{rule.Upload, "-p=*" + word.Unknown + "*; -h *" + word.Unknown + "*"}}},
	{Names: "mail mailx sendmail mutt neomutt msmtp swaks s-nail sendemail", Values: "-s -a -A -r", Safe: "-bp|-H", Does: []Effect{{Reads, "-a|-A"}},
		Risks: []Risk{{rule.SendMessage, "*; -t|--to"}}},
	{Names: "ngrok", Risks: []Risk{{rule.Expose, "http|tcp|tls|start"}}},
	{Names: "cloudflared", Risks: []Risk{{rule.CloudDelete, "tunnel delete|cleanup"}, {rule.Expose, "tunnel --url; tunnel run; service install"}}},
	{Names: "lt localtunnel bore chisel frpc frps tmate ttyd gotty upterm sshx pagekite zrok sshuttle iodine dnscat gs-netcat x11vnc telnetd uploadserver pyftpdlib devtunnel rathole pinggy loclx",
		Risks: []Risk{{rule.Expose, "always"}}},
	{Names: "tailscale", Does: []Effect{{RunsRemote, "2 if ssh"}}, Risks: []Risk{{rule.Expose, "funnel|serve !status; up|set --ssh"}, {rule.NetworkConfig, "down|logout|up"}, {rule.Upload, "file cp"}}},
	{Names: "http.server simplehttpserver", Values: "-d --directory -b --bind", Does: []Effect{{ReadsTree, "-d|--directory; =. if !-d|--directory"}}},
	{Names: "serve http-server miniserve darkhttpd updog", Values: "-p -l -d", Does: []Effect{{ReadsTree, "1; -d; =. if $ !-d"}}},

	{Names: "iptables ip6tables iptables-legacy iptables-nft ebtables arptables", Values: "-t",
		Risks: []Risk{{rule.NetworkConfig, "-F|-X|-P|-A|-I|-D|-R|-Z|--flush|--delete-chain|--policy|--append|--insert|--delete|--replace"}}},
	{Names: "iptables-restore ip6tables-restore ifdown", Risks: []Risk{{rule.NetworkConfig, "!--test"}}},
	{Names: "nft ipset ipfw", Safe: "-c|--check", Risks: []Risk{{rule.NetworkConfig, "flush*|delete*|destroy*|add*|insert*|replace*; -f"}}},
	{Names: "ufw", Safe: "--dry-run", Risks: []Risk{{rule.NetworkConfig, "disable|enable|reset|allow|deny|reject|delete|default|insert|route"}}},
	{Names: "firewall-cmd", Risks: []Risk{{rule.NetworkConfig, "--add-*|--remove-*|--set-*|--panic-on|--delete-*|--direct|--complete-reload"}}},
	{Names: "pfctl", Safe: "-n", Risks: []Risk{{rule.NetworkConfig, "-d|-e|-F|-f"}}},
	{Names: "ip", Style: Words, Values: "-n -f", Does: []Effect{{Runs, "2 if netns exec"}},
		Risks: []Risk{{rule.NetworkConfig, "* del|delete|flush|replace|change; l|link set ... down|address|promisc; r|ro|route|rule|a|addr|address|n|neigh|tunnel add"}}},
	{Names: "ifconfig", Style: Telling, Risks: []Risk{{rule.NetworkConfig, "* *"}}},
	{Names: "route tc brctl", Risks: []Risk{{rule.NetworkConfig, "... add|del|delete|flush|change|replace|delbr|delif"}}},
	{Names: "ethtool", Risks: []Risk{{rule.NetworkConfig, "-K|-s|-G|-E|-f|--change|--offload"}}},
	{Names: "iw iwconfig airmon-ng macchanger", Risks: []Risk{{rule.NetworkConfig, "... set|del|mode|start|disconnect; -r|-m"}}},
	{Names: "conntrack", Risks: []Risk{{rule.NetworkConfig, "-F|-D"}}},
	{Names: "openvpn openconnect", Risks: []Risk{{rule.NetworkConfig, "*"}}},
	{Names: "arp", Risks: []Risk{{rule.NetworkConfig, "-d|-s"}}},
	{Names: "nmcli", Risks: []Risk{{rule.NetworkConfig, "... off|down|delete|disconnect|modify|mod"}, {rule.SecretReveal, "-s|--show-secrets; ... show-password"}}},
	{Names: "resolvectl netplan rfkill wg-quick", Risks: []Risk{{rule.NetworkConfig, "dns * *; apply|block|down|up"}}},
	{Names: "wg", Risks: []Risk{{rule.SecretReveal, "showconf; ... private-key|dump"}, {rule.NetworkConfig, "set|setconf"}}},
	{Names: "tcpdump tshark dumpcap ngrep", Values: "-r -w -i -z -c", Does: []Effect{{Writes, "-w"}, {Launches, "-z"}}, Risks: []Risk{{rule.Attack, "!-r|-D|-h|-v"}}},
	{Names: "nmap", Risks: []Risk{{rule.Attack, "* !localhost|127.*"}}},
	{Names: "masscan zmap hydra medusa ncrack sqlmap nikto msfconsole msfvenom hping3 arpspoof ettercap bettercap responder aircrack-ng aireplay-ng crackmapexec netexec xmrig minerd cpuminer",
		Risks: []Risk{{rule.Attack, "always"}}},
}
