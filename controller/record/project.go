package record

import (
	"fmt"

	"gh-factory/runtime/agent"
)

// Project is a goal that is split into tasks, each of which is a run of its own.
type Project struct {
	// Concurrency is how many tasks run at once. With Confirm, a person approves them first.
	Concurrency int  `json:"concurrency"`
	Confirm     bool `json:"confirm"`
	// Tasks are in the order of their integration: each comes after those that it depends on.
	Tasks []ProjectTask `json:"tasks"`
	// Closed is set once no task is left to run, and the whole is being judged.
	Closed bool `json:"closed"`
}

// TaskStatus is how a project's task stands.
type TaskStatus string

// The statuses of a ProjectTask.
const (
	TaskPending TaskStatus = "pending"
	TaskRunning TaskStatus = "running"
	// TaskStopped is one whose run ended without a reviewed change, and TaskBlocked one that depends on such a task.
	TaskStopped    TaskStatus = "stopped"
	TaskBlocked    TaskStatus = "blocked"
	TaskFinished   TaskStatus = "finished"
	TaskIntegrated TaskStatus = "integrated"
	TaskLeftOut    TaskStatus = "left_out"
)

// ProjectTask is a part of a project.
type ProjectTask struct {
	ID          string     `json:"id"`
	Title       string     `json:"title"`
	Description string     `json:"description"`
	DependsOn   []string   `json:"depends_on"`
	Status      TaskStatus `json:"status"`
	Reason      string     `json:"reason"`
	// Run is empty until the task begins. It builds on the project's attempt of the number After, or on the base if that is 0.
	Run   string `json:"run"`
	After int    `json:"after"`
	Used  Tally  `json:"used"`
	// Asked is what the questions about its run used.
	Asked agent.Usage `json:"asked,omitzero"`
}

// Task returns the task of this id, or nil.
func (p *Project) Task(id string) *ProjectTask {
	return find(p.Tasks, func(task ProjectTask) bool { return task.ID == id })
}

// Used is what the tasks have used, which the project's own usage leaves out. It is nothing for nil.
func (p *Project) Used() (used Tally) {
	if p != nil {
		for _, task := range p.Tasks {
			used = used.Plus(task.Used)
		}
	}
	return used
}

// TaskRunID names the run of a project's task. It sorts just before the project, which so stays the latest run.
func TaskRunID(project string, index int) string {
	random := len(project) - 4
	return fmt.Sprintf("%s0%x%s", project[:random], index, project[random+2:])
}
