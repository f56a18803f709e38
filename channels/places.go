package channels

import (
	"slices"
	"strconv"
	"strings"

	"sayso/approvals"
	"sayso/approvals/kv"
	"sayso/channels/card"
)

const (
	// rooms holds the group or channel that each chat was paired in.
	rooms kv.Table[card.Place] = "chat-rooms"
	// moves maps chat/id to the id that a group got as it became a supergroup.
	moves kv.Table[string] = "chat-moves"
)

// usualPlaces are where everything goes that no route sends elsewhere.
func (c *chat) usualPlaces(tx kv.Tx) ([]card.Place, error) {
	return c.placesFor(tx, approvals.Route{})
}

// placesFor gives the route's place, or else the chat's room, or else the direct chat of each
// approver. It gives none if nobody here could answer.
func (c *chat) placesFor(tx kv.Tx, route approvals.Route) ([]card.Place, error) {
	places, err := c.findPlaces(tx, route)
	if err == nil && route.Service() == "" {
		c.known.Store(&places)
	}
	return places, err
}

func (c *chat) findPlaces(tx kv.Tx, route approvals.Route) ([]card.Place, error) {
	if c.isTerminal() {
		return []card.Place{{Chat: approvals.Terminal}}, nil
	}
	people, err := c.approversFor(tx, route)
	if err != nil || len(people) == 0 {
		return nil, err
	}
	room, err := c.roomFor(tx, route)
	if err != nil || room != (card.Place{}) {
		return []card.Place{room}, err
	}
	var places []card.Place
	for _, p := range people {
		if !approvals.ChatID(p.ID).IsGroup() {
			places = append(places, card.Place{User: p.ID})
		}
	}
	return places, nil
}

func (c *chat) roomFor(tx kv.Tx, route approvals.Route) (room card.Place, err error) {
	switch room = *c.home.Load(); {
	case route.Channel != "":
		room = PlaceOf(route.Channel, route.Topic)
	case room == card.Place{}:
		if room, _, err = rooms.Get(tx, c.Name); err != nil {
			return room, err
		}
	}
	return c.current(tx, room)
}

// PlaceOf is the place that a config file names by an id and, in Telegram, a forum topic.
func PlaceOf(id approvals.ChatID, topic int) card.Place {
	place := card.Place{Chat: string(id)}
	if strings.HasPrefix(place.Chat, "U") || strings.HasPrefix(place.Chat, "W") {
		place = card.Place{User: string(id)}
	}
	if topic != 0 {
		place.Thread = strconv.Itoa(topic)
	}
	return place
}

// current follows a group that has become a supergroup.
func (c *chat) current(tx kv.Tx, place card.Place) (card.Place, error) {
	id, moved, err := moves.Get(tx, kv.Key(c.Name, place.Chat))
	if moved {
		place = card.Place{Chat: id}
	}
	return place, err
}

// approversFor lists the people and user groups of this chat who may answer on a route.
func (c *chat) approversFor(tx kv.Tx, route approvals.Route) ([]approvals.Person, error) {
	var people []approvals.Person
	if len(route.Approvers) > 0 {
		for _, id := range slices.Compact(slices.Sorted(slices.Values(route.Approvers))) {
			people = append(people, approvals.Person{Channel: c.Name, ID: string(id)})
		}
		return people, nil
	}
	all, err := c.gate.ApproversIn(tx)
	for _, a := range all {
		if a.Channel == c.Name {
			people = append(people, a.Person)
		}
	}
	return people, err
}

// mentions names the approvers, so that a message in a room or a thread notifies them.
func (c *chat) mentions(tx kv.Tx, r approvals.Request, at card.Place) ([]card.Span, error) {
	const most = 20
	if c.isTerminal() {
		return nil, nil
	}
	people, err := c.approversFor(tx, r.Route)
	var spans []card.Span
	for _, p := range people[:min(len(people), most)] {
		switch {
		case p.ID == at.Conversation() && !c.Threads:
			return nil, err
		case approvals.ChatID(p.ID).IsGroup():
			spans = append(spans, card.MentionGroup(p.ID, p.Name))
		default:
			spans = append(spans, card.Mention(p.ID, p.Name))
		}
	}
	return spans, err
}

// serves reports whether the route lets its requests come to this chat.
func (c *chat) serves(route approvals.Route) bool {
	return route.Service() == "" || route.Service() == c.Name
}
