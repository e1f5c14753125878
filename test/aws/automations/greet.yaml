id: greet
trigger: { type: webhook }
steps:
  - id: save
    write:
      to: s3://{{ vars.BUCKET }}/greetings/{{ item.name }}.txt
      text: "{{ vars.GREETING }}, {{ item.name }}"
