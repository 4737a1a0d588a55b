use countersign_workflow::manage::NewTopic;
use countersign_workflow::{Actor, Error};
use leptos::prelude::*;

use crate::components::{Button, Field, Heading, Select, TextArea, choices, empty, link};
use crate::web::{Reply, Visit, paths};

/// Whether there is any team for which the actor could add one.
pub fn allowed(actor: &Actor) -> Result<(), Error> {
    actor.must_be_superadmin().or_else(|_| actor.must_be_in_a_team())
}

pub async fn page(visit: Visit) -> Reply {
    allowed(&visit.actor)?;
    let teams = visit.workflow().teams_acted_for(&visit.actor).await?;
    visit
        .render("Add topic", || {
            let form = match teams.is_empty() {
                true => empty("A topic needs owners", link("/teams", "Add a team first")),
                false => form(teams),
            };
            view! {
                <Heading title="Add topic" above=("Topics".to_owned(), "/topics".to_owned()) />
                {form}
            }
        })
        .await
}

fn form(teams: Vec<String>) -> AnyView {
    view! {
        <form class="stack narrow" method="post">
            <Field
                name="name"
                label="Topic name"
                required=true
                hint="As it is called in Kafka. Its subjects are this name with `-value` and \
                `-key` added. \
                Countersign does not create the topic on a broker."
            />
            <Select
                name="team"
                label="Owning team"
                choices=choices(teams)
                hint="Its members review every change to the schema."
            />
            <TextArea name="description" label="Description" />
            <div class="actions">
                <Button label="Add topic" look="primary" />
            </div>
        </form>
    }
    .into_any()
}

pub async fn act(mut visit: Visit) -> Reply {
    let form = &visit.form;
    let new = NewTopic {
        name: form.get("name"),
        team: form.get("team"),
        description: form.get("description"),
    };
    match visit.workflow().add_topic(&visit.actor, &new).await {
        Ok(topic) => {
            let advice = visit.workflow().topic_name_advice(&topic.name).await?;
            let news = advice.map_or("The topic is added.".to_owned(), |advice| {
                format!(
                    "The topic is added, against the advice of a house rule. {}",
                    advice.replace('`', "")
                )
            });
            Ok(visit.done(&format!("{}/schemas", paths::topic(&topic.name)), &news))
        }
        Err(error) => {
            visit.refuse(error)?;
            page(visit).await
        }
    }
}
