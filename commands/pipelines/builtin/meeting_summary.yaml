templateId: meeting_summary
name: Summarize a meeting
description: Turns a transcript into decisions and action items.
inputs:
  - {key: transcript, label: Transcript, type: multiline, required: true}
  - {key: title, label: Title, default: Meeting}
  - {key: user_notes, label: Your notes, type: multiline, default: none}
  - {key: agent, label: Who writes it, default: librarian}
steps:
  - {id: start, kind: trigger}
  - id: summarize
    kind: listen
    bodyKey: conversation.promptAgent
    triggers: [{sourceStepIds: [start]}]
    config:
      agentId: "{{agent}}"
      prompt: |
        Summarize the meeting {{title}}. Submit only decisions that were made and actions that somebody took on.
        Notes: {{user_notes}}
        Transcript: {{transcript}}
      outputKey: summary
      outputSchema:
        type: object
        required: [summary, decisions, action_items]
        properties:
          summary: {type: string}
          decisions: {type: array, items: {type: string}}
          action_items:
            type: array
            items:
              type: object
              required: [task]
              properties: {task: {type: string}, owner: {type: string, nullable: true}, due: {type: string, nullable: true}}
      extras: {mode: review}
