package channels

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"sayso/approvals"
	"sayso/channels/card"
	"sayso/channels/catalog"
	"sayso/scheduler"
)

const jobsPerPage = 5

// jobDesk answers /jobs, and the buttons on reports.
type jobDesk struct {
	*Hub
	jobs *scheduler.Scheduler
}

// ServeJobs adds the jobs command. Call it before Run.
func (h *Hub) ServeJobs(jobs *scheduler.Scheduler) {
	h.Register(Command{"jobs", "Scheduled jobs, with Run now and Pause", jobDesk{h, jobs}.command})
}

// command takes "", "after JOB", "run|pause|resume JOB [AFTER]" or "allow|confirm RUN BLOCK [folder]".
// A job is named by its name or its id, and AFTER says which page of the list to redraw.
func (d jobDesk) command(ctx context.Context, call Call) (response Response, err error) {
	words := append(strings.Fields(call.Args), "", "", "", "")
	switch verb := strings.ToLower(words[0]); verb {
	case "", "after":
		response.Message, err = d.list(ctx, call.Voice, words[1])
	case "run", "pause", "resume":
		if response, err = d.control(ctx, call, verb, words[1]); err == nil {
			response.Redraw, err = d.list(ctx, call.Voice, words[2])
		}
	case "allow", "confirm":
		block, _ := strconv.Atoi(words[2])
		response, err = d.allow(ctx, call, scheduler.Offer{Run: words[1], Block: block - 1, Folder: words[3] == "folder"}, verb == "confirm")
	default:
		response.Message = call.Say("Use {1} alone, or with run, pause or resume and a job's name.", call.Command("jobs"))
	}
	if phrase := jobObjection(err); phrase != "" {
		return Response{Message: call.Say(phrase, call.Command("jobs"))}, nil
	}
	return response, err
}

func jobObjection(err error) catalog.Phrase {
	switch {
	case errors.Is(err, scheduler.ErrUnknownJob):
		return "There is no such job. {1} lists them."
	case errors.Is(err, scheduler.ErrUnknownRun):
		return "That run is no longer kept. Use the job's latest report, or run it again from {1}."
	case errors.Is(err, scheduler.ErrActive):
		return "That job is already running."
	case errors.Is(err, scheduler.ErrJobChanged):
		return "The job has changed since that run, so nothing was allowed."
	case errors.Is(err, scheduler.ErrNotOffered):
		return "That cannot be allowed from here. Add it to the job's allow list."
	}
	return ""
}

func (d jobDesk) nameOf(ctx context.Context, job string) (string, error) {
	if name, err := d.jobs.NameOf(ctx, job); !errors.Is(err, scheduler.ErrUnknownJob) {
		return name, err
	}
	return job, nil
}

func (d jobDesk) control(ctx context.Context, call Call, verb, job string) (Response, error) {
	name, err := d.nameOf(ctx, job)
	switch {
	case err != nil:
		return Response{}, err
	case verb == "pause":
		return Response{Message: call.Say("Paused {1}.", card.Literal(name)), Narrowed: true}, d.jobs.Pause(ctx, name, call.By)
	case call.Late:
		return call.TooLate(), nil
	case verb == "resume":
		_, err = d.jobs.Resume(ctx, name, call.By)
		return Response{Message: call.Say("Resumed {1}.", card.Literal(name))}, err
	}
	_, err = d.jobs.RunNow(ctx, name, call.By)
	return Response{Message: call.Say("Started {1}. Its report will follow.", card.Literal(name))}, err
}

func (d jobDesk) list(ctx context.Context, v Voice, after string) (card.Message, error) {
	from, err := d.nameOf(ctx, after)
	if err != nil {
		return card.Message{}, err
	}
	list, err := d.jobs.Jobs(ctx, approvals.Page{After: from, Limit: jobsPerPage + 1})
	if err != nil || len(list) == 0 {
		return v.Say("There are no scheduled jobs."), err
	}
	m := card.New(v.Heading("Scheduled jobs"))
	for _, e := range list[:min(len(list), jobsPerPage)] {
		button := func(label catalog.Phrase, verb string) card.Button {
			return CommandButton(v.Words(label)+" · "+card.Shorten(e.Name, 20), fmt.Sprintf("jobs %s %s %.16s", verb, e.ID, after))
		}
		toggle := button("Pause", "pause")
		if e.Paused {
			toggle = button("Resume", "resume")
		}
		m.Blocks = append(m.Blocks, v.jobLine(e))
		m.Buttons = append(m.Buttons, []card.Button{button("Run now", "run"), toggle})
	}
	if len(list) > jobsPerPage {
		m.Buttons = append(m.Buttons, []card.Button{CommandButton(v.Words("More"), "jobs after "+list[jobsPerPage-1].ID)})
	}
	return m, nil
}

func (v Voice) jobLine(e scheduler.Entry) card.Block {
	line := v.Line("• {1}: next {2}.", card.Literal(e.Name), card.Date(e.Next))
	if e.Paused {
		line = v.Line("• {1}: paused.", card.Literal(e.Name))
	}
	switch {
	case e.Active != "":
		line.Spans = append(line.Spans, v.Spans(" Running now.")...)
	case e.Last != nil:
		icon, phrase := runOutcome(e.Last.Outcome)
		line.Spans = append(line.Spans, v.Spans(" Last: {1}", card.Text(icon+" "+v.Words(phrase)))...)
	}
	return line
}

func offerButton(label, verb string, o scheduler.Offer) card.Button {
	command := fmt.Sprintf("jobs %s %s %d", verb, o.Run, o.Block+1)
	if o.Folder {
		command += " folder"
	}
	return CommandButton(label, command)
}

// allow first shows all that would be saved, as Always does, and saves it on a second tap.
func (d jobDesk) allow(ctx context.Context, call Call, o scheduler.Offer, confirmed bool) (Response, error) {
	job, allowance, err := d.jobs.Offered(ctx, o)
	if err != nil {
		return Response{}, err
	}
	terms := call.allowance(allowance)
	question := card.New(append([]card.Block{call.Heading("Let later runs of {1} do this without asking?", card.Literal(job))}, terms...)...)
	question.Buttons = [][]card.Button{{offerButton(call.Words("Confirm"), "confirm", o)}}
	switch {
	case !d.chatNamed(call.By.Channel).driver.Fits(question):
		return Response{}, scheduler.ErrNotOffered
	case !confirmed:
		return Response{Message: question}, nil
	case call.Late:
		return call.TooLate(), nil
	}
	_, err = d.jobs.Allow(ctx, o, call.By)
	saved := call.Heading("{1} allowed this for later runs of {2}.", call.person(call.By), card.Literal(job))
	return Response{Message: call.Say("Allowed for later runs."), Redraw: card.New(append([]card.Block{saved}, terms...)...)}, err
}

func (v Voice) allowance(a scheduler.Allowance) (blocks []card.Block) {
	if a.Covers != nil {
		blocks = []card.Block{card.Code(a.Covers.Command), v.Line("Exactly this command, in {1}.", card.Literal(a.Covers.Dir))}
		for _, aim := range a.Covers.Aims {
			blocks = append(blocks, v.Line("Only while it is aimed at {1}.", card.Literal(aim.Kind+" "+aim.Name)))
		}
		for _, script := range a.Covers.Scripts {
			blocks = append(blocks, v.Line("Only while {1} is unchanged.", card.Literal(script)))
		}
	}
	for _, r := range a.Rules {
		blocks = append(blocks, v.Line("Any delete of the kind {1}, of anything in {2} or of that folder itself.", card.Literal(r.Rule), card.Literal(r.Under)))
	}
	return append(blocks, v.Line("Changing the job's command, prompt or folder takes it back."))
}
