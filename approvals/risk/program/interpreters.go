package program

import "sayso/approvals/risk/rule"

var interpreters = []Program{
	{Names: `cd pushd popd pwd echo printf eval source . export declare typeset local readonly unset set shift read mapfile
		readarray alias trap mktemp dirname basename realpath readlink which whoami printenv exit return hash`,
		Style: Inert | Exact, Model: Builtin},
	{Names: `: true false test [ wait sleep break continue type help info whatis apropos whereis tldr
		stat file wc uptime nproc free pgrep pidof top htop seq yes expr let clear
		getopts shopt unalias jobs fg bg disown ulimit umask namei lsattr getfacl cmp md5sum sha1sum sha256sum sha512sum
		shasum cksum md5 b2sum lsblk blkid findmnt ldd compgen complete shellcheck shfmt`, Style: Inert},
	{Names: "id groups who w last netstat ss ls dir vdir ll exa eza lsd tree du df pstree lsof", Style: Inert | Telling},
	{Names: "uname", Style: Inert, Does: []Effect{{Reads, "=/proc/version if -a|--all"}}},
	{Names: "ps", Values: "-o -p -u -U -C -t", Style: Inert | Telling, Risks: []Risk{{rule.SecretReveal, "e|ew*|aux*e*|ax*e*; -E"}}},
	{Names: "man", Values: "-P --pager", Style: Inert, Does: []Effect{{Launches, "-P|--pager"}}},
	{Names: "history fc", Risks: []Risk{{rule.Traces, "-c|-d"}}, Does: []Effect{{Writes, "1 if -w|-a"}}},
	{Names: "enable", Risks: []Risk{{rule.RunInjected, "-f"}}},

	{Names: "sh bash dash zsh ksh mksh ash yash rbash fish csh tcsh nu xonsh elvish", Values: "-o -O --rcfile --init-file --command",
		Style: Ordered | Exact, Model: Shell, Does: []Effect{{Launches, "--rcfile|--init-file"}}},
	{Names: "python pypy py ipython micropython", Values: "-c -m -W -X --check-hash-based-pycs", Style: Ordered | Exact, Model: Python},
	{Names: "node nodejs tsx ts-node zx", Style: Ordered | Exact, Model: JavaScript,
		Values: "-e --eval --print -r --require --import --loader --experimental-loader --input-type --env-file -C --conditions",
		Does:   []Effect{{Loads, "-r|--require|--import|--loader"}},
		Risks:  []Risk{{rule.Expose, "--inspect=0.0.0.0*|--inspect-brk=0.0.0.0*"}, {rule.RunDownload, "--import=http*|--loader=http*"}}},
	{Names: "deno", Values: "-c --config --import-map", Style: Exact, Model: JavaScript, Risks: []Risk{{rule.Publish, "publish|deploy !--dry-run"}}},
	{Names: "ruby jruby irb", Values: "-e -r -I -C -E -i? -F? -0? -x?", Style: Ordered | Exact, Model: Ruby,
		Does: []Effect{{Writes, "all if -i -e"}, {Reads, "all if -n|-p !-i"}, {ReadsTree, "1 if -r=un -e=httpd"}}},
	{Names: "perl", Values: "-e -E -I -M -m -i? -F? -x? -C? -d?", Style: Ordered | Exact | Filter, Model: Perl, Safe: "-c|-v|-V",
		Does: []Effect{{Writes, "all if -i -e|-E"}, {Reads, "all if -n|-p !-i"}}},
	{Names: "php", Values: "-r -d -c -S -t -f", Style: Ordered | Exact, Model: OtherLanguage, Safe: "-l|-v|-m|-i",
		Does:  []Effect{{ReadsTree, "-t if -S"}},
		Risks: []Risk{{rule.RunInjected, "-d=auto_prepend_file*"}}},
	{Names: "lua luajit r rscript julia groovy elixir tclsh expect jrunscript guile racket", Values: "-e -E -c -l --eval",
		Style: Ordered | Exact, Model: OtherLanguage},
	{Names: "osascript", Values: "-e -l -s", Style: Ordered | Exact, Model: OtherLanguage, Risks: []Risk{
		{rule.Security, "-e=*administrator*privileges*|-e=*hidden*answer*|-e=*keystroke*"},
		{rule.Schedule, "-e=*login*item*"},
		{rule.Settings, "-e=*system*events*shut*down*|-e=*system*events*restart*|-e=*system*events*log*out*|-e=*finder*shut*down*|-e=*finder*restart*"},
		{rule.DeleteUnknown, "-e=*finder*delete*|-e=*empty*trash*"},
		{rule.SendMessage, "-e=*messages*send*|-e=*mail*send*"}}},
}
