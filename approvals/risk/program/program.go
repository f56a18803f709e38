// Package program holds what is known of programs, as tables: their options, what they do to files and
// other commands, and which uses are risky. There is one file for each field.
//
// # Conditions
//
// A condition is a list of terms that must all hold. ";" separates conditions of which one is enough.
//
//	push|pull    the next operand is one of these, in any case; * stands for any text
//	...          any number of operands
//	$            no operand is left
//	-f|--force   one of these options is given, anywhere
//	--acl=pub*   the option has such a value
//	!term        the option is not given, or no operand is such
//	always       holds for every call
//
// # Selections
//
// A selection picks arguments, and may end in "if" and a condition. ";" separates selections.
// Operands are counted from the first that the condition left.
//
//	2  2..  all  last  most   operands; "most" is all but the last
//	-o|--output               the values of these options
//	of=                       what follows this prefix in an operand
//	--                        the operands after "--"
//	=TEXT                     this very text
package program

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"sayso/approvals/risk/rule"
)

// Program describes one program, or several that are called alike.
type Program struct {
	Names string
	// Values are the options that take a value. One that ends in ? takes it only when attached, as in -i.bak.
	// One that ends in + takes a name and then the value.
	Values string
	Style  Style
	// Safe is the condition under which a call does nothing, such as a dry run.
	Safe  string
	Model Model
	Aim   Aim
	Does  []Effect
	Risks []Risk
}

// Style describes a program's option grammar and its output.
type Style uint8

// The styles, which combine.
const (
	Words       Style = 1 << iota // -name is one option, not four
	Ordered                       // options end at the first operand
	Abbreviated                   // a long option may be cut short
	Exact                         // Values is complete, so an operand after another option is no value of it
	Filter                        // what it reads shows in what it prints
	Inert                         // it only looks at the names it is given, or prints them
	Telling                       // what it prints describes this machine
)

// Risk is a use of a program that meets a rule.
type Risk struct {
	Rule rule.ID
	When string
}

// Effect is something a program does to the selected arguments.
type Effect struct {
	Verb Verb
	On   string
}

// Verb says what an Effect does.
type Verb uint8

// The verbs.
const (
	Reads     Verb = iota + 1 // shows or copies a file's contents
	ReadsTree                 // the same, for a folder and all in it
	Writes
	Creates // makes an empty file or folder, or only changes its times
	Deletes
	DeletesTree
	Shreds
	Formats        // overwrites a disk or an image of one
	Partitions     // changes a disk in a way that need not lose all its data
	Uploads        // sends a file or folder away
	Posts          // makes this text public
	Connects       // sends its input to this host, and prints the answer
	Resolves       // looks up this host name
	Downloads      // saves this address under its last name
	Saves          // writes what it fetched to this file
	Unpacks        // puts the files of its archive in this folder
	Trusts         // installs packages from this address
	Decodes        // prints its input decoded
	Enters         // works in this folder
	Sets           // sets NAME=VALUE for what it runs
	Loads          // runs or installs this file, which is not a script
	Launches       // hands a command line to a shell in place of a helper, such as a pager
	RunsText       // hands the arguments, joined, to a shell
	RunsInput      // hands its input to a shell
	RunsSQL        // runs this text as SQL
	RunsSQLFile    // runs this file, or else its input, as SQL
	Obeys          // takes each line of its input as its own arguments
	PrintsSetup    // prints shell code that only sets up the tool itself
	Prints         // prints this
	PrintsVariable // prints the variable of this name, or with none all of them
	Encodes        // prints its input in a form that fits in an address

	// These three take all arguments from the first that is selected as a command.
	Runs
	RunsContained // in a container
	RunsRemote    // on another machine
)

// Model names the code that knows a program better than a table can.
type Model uint8

// The models.
const (
	Builtin Model = iota + 1
	Shell
	Python
	JavaScript
	Ruby
	Perl
	OtherLanguage
	Awk
	Sed
	Grep
	Env
	Sudo
	Find
	Xargs
	Cat
	Tee
	Base64
	Date
	Copy
	Move
	Link
	Tar
	DD
	Chmod
	Chown
	Kill
	Curl
	Wget
	HTTPie
	SSH
	Sync
	Socat
	Git
	Docker
	Make
	Just
	PackageScripts
	Sayso
	Agent
)

// Aim names the setting that decides where a program's calls land.
type Aim uint8

// The aims.
const (
	Kubernetes Aim = iota + 1
	AWS
	GoogleCloud
	Azure
	Terraform
	Pulumi
	DockerHost
	Postgres
	MySQL
)

// Field is the table of one field of work.
type Field struct {
	Name     string
	Programs []Program
}

// Fields lists all tables.
func Fields() []Field {
	return []Field{
		{"Shells and interpreters", interpreters}, {"Wrappers", wrappers}, {"Files", files}, {"Text", text},
		{"Version control", versionControl}, {"Disks and backups", disks}, {"Processes and services", processes},
		{"Linux settings", linux}, {"macOS and Windows settings", desktops}, {"Secrets", secrets}, {"Network", network},
		{"Databases", databases}, {"Cloud", cloud}, {"Hosting", hosting}, {"Clusters", clusters},
		{"Containers", containers}, {"Packages and builds", packages}, {"Agents", agents},
	}
}

// scans is how many names are looked up without the index. Building it takes as long as some dozens
// of scans, and a hook needs only a few.
const scans = 32

var (
	lookups atomic.Int64
	index   struct {
		sync.Once
		byName map[string]*Program
	}
)

func all(yield func(*Program) bool) {
	for _, field := range Fields() {
		for i := range field.Programs {
			if !yield(&field.Programs[i]) {
				return
			}
		}
	}
}

func buildIndex() {
	index.byName = make(map[string]*Program, 1700)
	for p := range all {
		for name := range strings.FieldsSeq(p.Names) {
			index.byName[name] = p
		}
	}
}

func scan(name string) *Program {
	for p := range all {
		if strings.Contains(p.Names, name) && slices.Contains(strings.Fields(p.Names), name) {
			return p
		}
	}
	return nil
}

func named(name string) *Program {
	if name == "" {
		return nil
	}
	if lookups.Load() < scans {
		lookups.Add(1)
		return scan(name)
	}
	index.Do(buildIndex)
	return index.byName[name]
}

// Lookup returns the program that a file of this name would be, and its name in the tables.
// It sees through case, as macOS does, and through versions such as python3.12 and prisma@5.
func Lookup(name string) (*Program, string) {
	if p := named(name); p != nil {
		return p, name
	}
	name = strings.TrimSuffix(strings.ToLower(name), ".exe")
	unpinned, _, _ := strings.Cut(name, "@")
	candidates := [...]string{unpinned, strings.TrimRight(name, "0123456789.-"), ""}
	if strings.HasPrefix(name, "mkfs.") || strings.HasPrefix(name, "newfs_") {
		candidates[2] = "mkfs"
	}
	for _, candidate := range candidates {
		if p := named(candidate); p != nil {
			return p, candidate
		}
	}
	return nil, name
}
