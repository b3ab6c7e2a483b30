templateId: ticket_to_change
name: Ticket to reviewed change
description: One agent makes the change that a ticket asks for, another reviews it, and the ticket is closed or failed.
inputs:
  - {key: ticket_id, label: Ticket, required: true}
  - {key: implementer, label: Who makes the change, default: engineer}
  - {key: reviewer, label: Who reviews it, default: qa}
steps:
  - {id: start, kind: trigger}
  - id: implement
    kind: listen
    bodyKey: conversation.promptAgent
    triggers: [{sourceStepIds: [start]}]
    config:
      agentId: "{{implementer}}"
      prompt: |
        Read ticket {{ticket_id}} with get_ticket, make the change in your working copy, test it and commit it.
        Leave the ticket open, and submit a summary of what you changed.
      outputKey: change
      outputSchema: {type: object, required: [summary], properties: {summary: {type: string}}}
      extras: {ticketId: "{{ticket_id}}"}
  # Not a human.gate, which would work in another space and so not see the change.
  - id: review
    kind: router
    bodyKey: conversation.promptAgent
    triggers: [{sourceStepIds: [implement]}]
    config:
      agentId: "{{reviewer}}"
      prompt: |
        Review the change for ticket {{ticket_id}} in the working copy, without editing it. Its author says: {{change.summary}}
        Submit your decision and the reason.
      outputKey: review
      outputSchema:
        type: object
        required: [decision, reason]
        properties: {decision: {enum: [approved, rejected]}, reason: {type: string}}
  - id: close
    kind: listen
    bodyKey: conversation.promptAgent
    triggers: [{sourceStepIds: [review], routeKey: approved}]
    config:
      agentId: "{{implementer}}"
      prompt: "The review approved your change. Close ticket {{ticket_id}} with close_ticket. The reviewer says: {{review.reason}}"
  - id: give_up
    kind: listen
    bodyKey: conversation.promptAgent
    triggers: [{sourceStepIds: [review], routeKey: rejected}]
    config:
      agentId: "{{implementer}}"
      prompt: "The review rejected your change. End ticket {{ticket_id}} with fail_ticket, giving this reason: {{review.reason}}"
