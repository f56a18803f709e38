package approvals

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"sayso/approvals/action"
	"sayso/approvals/risk"
)

// Mode says what the gate asks about.
type Mode string

// The modes.
const (
	Strict Mode = "strict" // everything but the read family
	Manual Mode = "manual" // risky actions
	Smart  Mode = "smart"  // risky actions that the reviewer neither clears nor refuses
	Off    Mode = "off"    // nothing
)

// AllModes lists the modes from the tightest to the loosest.
func AllModes() []Mode { return []Mode{Strict, Manual, Smart, Off} }

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Mode) UnmarshalText(text []byte) error {
	if !slices.Contains(AllModes(), Mode(text)) {
		return fmt.Errorf("%.40q is not a mode; use strict, manual, smart or off", text)
	}
	*m = Mode(text)
	return nil
}

func (m Mode) looserThan(other Mode) bool {
	return slices.Index(AllModes(), m) > slices.Index(AllModes(), other)
}

// passes reports whether the mode lets an action through with no one's word.
func (m Mode) passes(s risk.Assessment) bool {
	return m == Off || len(s.Findings) == 0 && (m != Strict || s.Family == action.FamilyRead)
}

// Modes is the mode for everything, and the agents that have their own.
type Modes struct {
	All    Mode            `json:"all,omitempty"`
	Agents map[string]Mode `json:"agents,omitempty"`
}

// For returns the agent's mode.
func (m Modes) For(agent string) Mode { return cmp.Or(m.Agents[agent], m.All, Manual) }

// Widens reports whether setting the mode, for one agent or ("") for all, lets any agent do more.
func (m Modes) Widens(agent string, to Mode) bool {
	if agent == "" {
		for _, own := range m.Agents {
			if to.looserThan(own) {
				return true
			}
		}
	}
	return to.looserThan(m.For(agent))
}

func (m *Modes) set(agent string, to Mode) {
	if agent == "" {
		*m = Modes{All: to}
		return
	}
	if m.Agents == nil {
		m.Agents = map[string]Mode{}
	}
	m.Agents[agent] = to
}

func (m *Modes) tighten() {
	if m.All.looserThan(Manual) {
		m.All = Manual
	}
	for agent, mode := range m.Agents {
		if mode.looserThan(Manual) {
			m.Agents[agent] = Manual
		}
	}
}

func (m Modes) equal(other Modes) bool {
	return m.All == other.All && maps.Equal(m.Agents, other.Agents)
}
