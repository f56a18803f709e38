package program

import "sayso/approvals/risk/rule"

// text holds the programs that show or reshape what is in files.
var text = []Program{
	{Names: "cat gcat", Style: Filter | Exact, Model: Cat},
	{Names: "tee sponge", Style: Filter | Exact, Model: Tee},
	{Names: "head tail ghead gtail", Values: "-n -c --lines --bytes -s --pid", Style: Filter, Does: []Effect{{Reads, "all"}}},
	{Names: `less more most bat batcat nl tac strings od hexdump hd fold fmt pr expand unexpand column paste join comm look pv zless zmore
		diff sdiff diff3 colordiff delta pygmentize glow shuf envsubst`, Style: Filter, Does: []Effect{{Reads, "all"}}},
	{Names: "cut", Values: "-d -f -c -b", Style: Filter, Does: []Effect{{Reads, "all"}}},
	{Names: "sort iconv", Values: "-o --output -k -t -T -S --compress-program", Style: Filter,
		Does: []Effect{{Reads, "all"}, {Writes, "-o|--output"}, {Launches, "--compress-program"}}},
	{Names: "uniq", Values: "-f -s -w", Style: Filter, Does: []Effect{{Reads, "1"}, {Writes, "2"}}},
	{Names: "tr", Style: Filter | Inert, Does: []Effect{{Decodes, "= if * *n-za-m*"}}},
	{Names: "rev", Style: Filter, Does: []Effect{{Decodes, "="}, {Reads, "all"}}},
	{Names: "xxd", Values: "-l -s -c -g -o -n", Style: Filter | Words, Does: []Effect{{Decodes, "= if -r|-rp|-revert"}, {Encodes, "="}, {Reads, "1"}, {Writes, "2"}}},
	{Names: "base64 gbase64 base32 basenc uuencode", Values: "-w --wrap -o --output -b", Style: Filter, Model: Base64,
		Does: []Effect{{Decodes, "= if -d|-D|--decode"}, {Encodes, "="}, {Reads, "all"}, {Writes, "-o|--output"}}},
	{Names: "dos2unix unix2dos", Does: []Effect{{Writes, "all"}}},
	{Names: "grep egrep fgrep ggrep zgrep rg ag ack ugrep", Style: Filter | Exact, Model: Grep,
		Values: `-e --regexp -f --file -m --max-count -A -B -C --context --after-context --before-context -d -D --include --exclude
			--exclude-dir --exclude-from -g --glob -t --type --type-not --pre --max-depth`,
		Does: []Effect{{Launches, "--pre"}, {Reads, "-f|--file|--exclude-from"}}},
	{Names: "sed gsed", Values: "-e --expression -f --file -i? -l", Style: Filter | Exact | Abbreviated, Model: Sed},
	{Names: "sd", Style: Filter, Safe: "-p|--preview", Does: []Effect{{Writes, "3.."}}},
	{Names: "awk gawk mawk nawk", Values: "-F -v -f --file -i --include -e --source", Style: Filter | Exact | Ordered, Model: Awk},
	{Names: "jq gojq jaq", Values: "-f --from-file --indent --arg+ --argjson+ --slurpfile+ --rawfile+", Style: Filter,
		Does:  []Effect{{Reads, "2..; -f|--from-file|--slurpfile|--rawfile"}, {PrintsVariable, "= if env|$env"}},
		Risks: []Risk{{rule.SecretReveal, "*env.*_token|*env.*_key|*env.*secret*|*env.*password -n"}}},
	{Names: "yq tomlq xq dasel", Values: "-o -p -f", Style: Filter,
		Does: []Effect{{Writes, "last if -i|--inplace"}, {Reads, "2.. if e|ea|eval* !-i|--inplace; 2.. if !e|ea|eval* !-i|--inplace; -f"}}},
	{Names: "pbcopy xclip xsel wl-copy", Style: Filter},
}
