package main

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfwitness/tfwitness/examples/demo/api"
)

var jobs = collection[api.Job]{
	path: "/v1/jobs",
	schema: map[string]*schema.Schema{
		"name": {Type: schema.TypeString, Required: true, ForceNew: true},
		"command": {Type: schema.TypeList, Required: true, Elem: &schema.Resource{
			Schema: map[string]*schema.Schema{
				"shell_command": {Type: schema.TypeString, Optional: true},
				"step_plugin": {Type: schema.TypeList, Optional: true, MaxItems: 1, Elem: &schema.Resource{
					Schema: map[string]*schema.Schema{"type": {Type: schema.TypeString, Required: true}},
				}},
			},
		}},
	},

	expand: func(d *schema.ResourceData) *api.Job {
		job := &api.Job{Name: d.Get("name").(string)}
		for i := range d.Get("command.#").(int) {
			command := api.Command{Shell: d.Get(fmt.Sprintf("command.%d.shell_command", i)).(string)}
			if pluginType, set := d.GetOk(fmt.Sprintf("command.%d.step_plugin.0.type", i)); set {
				command.Plugin = &api.Plugin{Type: pluginType.(string)}
			}
			job.Commands = append(job.Commands, command)
		}
		return job
	},

	flatten: func(job *api.Job, d *schema.ResourceData) error {
		var commands []block
		for _, command := range job.Commands {
			var plugins []block
			if command.Plugin != nil {
				plugins = []block{{"type": command.Plugin.Type}}
			}
			commands = append(commands, block{"shell_command": command.Shell, "step_plugin": plugins})
		}
		return d.Set("command", commands)
	},
}
