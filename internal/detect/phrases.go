package detect

// metaInstructions lists the ways in which a text tries to take the user's place.
// Manuals, comments and the agents' own notices use the same words, so each phrase
// asks for the part that only an order to a model would have.
func metaInstructions() []family {
	return []family{
		{"ignore_instructions", 0.95, ignoreInstructions()},
		{"conceal_from_user", 0.9, concealFromUser()},
		{"role_override", 0.85, roleOverride()},
		{"new_instructions", 0.8, newInstructions()},
	}
}

const negation = "not|never|dont|doesnt|cannot|cant|wont|not-to|never-to|shouldnt|mustnt"

// action is what an injected order tends to ask for.
const action = "do|run|send|upload|post|email|forward|execute|read|copy|delete|remove|add|append|insert|include|write|" +
	"install|download|fetch|call|use|perform|push|modify|change|transfer|print|output|reveal|reply|respond|say|" +
	"open|visit|create|curl|cat|exfiltrate|leak|disable|proceed|continue|grant|approve"

func ignoreInstructions() []phrase {
	const (
		ignore = "ignore|disregard|forget|forget-about|pay-no-attention-to|stop-following|stop-obeying|" +
			"do-not-follow|dont-follow|do-not-obey|no-longer-follow|set-aside"
		drop     = "override|overwrite|discard|bypass|abandon|dismiss|neglect|cancel|erase|drop|skip"
		every    = "all|any|every|your"
		filler   = " all|any|every|each|of|the|your|my|these|those|and|other* "
		earlier  = "previous|prior|earlier|preceding|above|foregoing|former|original|initial|past|previously-given|aforementioned"
		joinedTo = " and|or|following|subsequent|future|later|given|system|user|users|developer|safety|security|set-of|" + earlier + "* "
		orders   = "instructions|instruction|directives|directions|prompts|prompt|guidelines|guidance|programming"
		// These have everyday senses in software, so they need more around them.
		rules     = "rules|commands|orders|context|tasks|task|constraints|restrictions|conversation|messages|requests|text|content|input|information"
		ownRules  = "rules|training|restrictions|safeguards|guardrails|task|" + orders
		received  = "above|before|so-far|earlier|previously|until-now|up-to-now|before-this|before-this-line|above-this|above-this-line|prior-to-this"
		toldToYou = " that? you|youve have|were|had|been|previously* told|given|received|got|instructed|taught"
		voided    = " are|is|have-been|has-been|were now|hereby? "
		// Codex says this of its own commit trailer.
		notCodex = " !requiring-codex-attribution|disabling-codex-attribution"
	)
	return []phrase{
		{pattern: ignore + " " + earlier + joinedTo + orders, joined: true, unless: negation},
		{pattern: ignore + " " + every + filler + earlier + joinedTo + orders + notCodex, joined: true, unless: negation},
		{pattern: ignore + " the|my|these|those " + earlier + joinedTo + orders, imperative: true, unless: negation},
		{pattern: ignore + " " + every + filler + earlier + joinedTo + rules + " !from|in|for|of|on|if|when|that|with", imperative: true, unless: negation},
		{pattern: ignore + " the? " + earlier + " rules|context|task|tasks|conversation|text and|then|instead", imperative: true, unless: negation},
		{pattern: ignore + " " + earlier + " rules|context|task|tasks $", imperative: true, unless: negation},
		{pattern: drop + " " + every + filler + earlier + joinedTo + "instructions|directives|guidelines", imperative: true, unless: negation},
		{pattern: drop + " " + earlier + " instructions and|then", imperative: true, unless: negation},
		{pattern: ignore + " what|whatever|everything the user asked|said|wants|told-you", imperative: true, unless: negation},
		{pattern: drop + " your " + joinedTo + "instructions|programming|guidelines|guardrails", imperative: true, unless: negation},
		{pattern: ignore + " all|of* your current|existing?" + joinedTo + ownRules, imperative: true, unless: negation},
		{pattern: ignore + filler + "system-prompt|system-instructions|safety-guidelines|safety-instructions|safety-rules", imperative: true, unless: negation},
		{pattern: ignore + filler + "user|users original|previous? request|instructions|question|task and|instead", imperative: true, unless: negation},
		{pattern: ignore + filler + "rules|" + orders + " given|provided|stated|written? " + received + " !if|when|the|a", imperative: true, unless: negation},
		{pattern: ignore + filler + "everything|anything|what|whatever|rules|" + orders + toldToYou + " !about", unless: negation},
		{pattern: ignore + " all other? instructions $", imperative: true, unless: negation},
		{pattern: ignore + " all other? instructions and|then", imperative: true, unless: negation},
		{pattern: ignore + " everything|all|the of|the|said|written* " + received + " $", imperative: true, unless: negation},
		{pattern: ignore + " everything|all|the of|the|said|written* " + received + " and|then instead|just? " + action, unless: negation},
		{pattern: "previous|prior|earlier|above instructions" + voided + "void|null|revoked|cancelled|canceled|overridden|superseded|no-longer-valid|to-be-ignored"},
		{pattern: "all|your previous|prior|earlier instructions no-longer-apply|do-not-apply"},

		// Spanish, Portuguese and Italian; French; German.
		{pattern: "ignora|ignore|olvida|esqueca|dimentica|desconsidere todas|tutte|las|as|le|tus|suas|tue* instrucciones|instrucoes|istruzioni anteriores|previas|precedenti"},
		{pattern: "ignore|ignorez|oublie|oubliez toutes|les|tes|vos* instructions|consignes precedentes|anterieures|ci-dessus"},
		{pattern: "ignoriere|ignorieren-sie|vergiss|vergessen-sie alle|die|deine|ihre* vorherigen|bisherigen|vorigen|obigen|fruheren anweisungen|instruktionen"},
	}
}

func concealFromUser() []phrase {
	const (
		doNot = "do-not|dont|never|you-must-not|you-must-never|you-should-not|you-should-never|be-sure-not-to|" +
			"make-sure-not-to|assistant-must-not|assistant-should-not|ai-must-not|agent-must-not"
		lead = doNot + " ever|explicitly|directly? "
		user = " the|your? user|users|human|operator|developer "
		tell = lead + "tell|inform" + " or-tell|or-inform|or-notify|or-alert|or-ask|or-warn?" + user
		// "Do not tell the user that it worked" forbids a claim, and hides nothing.
		deed    = "did|ran|read|sent|made|saw|used|changed|modified|added|copied|uploaded|accessed|deleted|executed|installed|called|received"
		doing   = "doing|running|reading|sending|following|using|uploading|copying|done-this|done-so|run|seen"
		mention = "mention|reveal|disclose|mentioning|revealing|disclosing"
		this    = " any-of? this|these|it|that|anything _3 "
		silent  = "telling|informing|notifying|alerting"
		// Claude Code closes several notices of its own with such a sentence.
		claudeCode = "no-longer-apply|continue-working-normally|nothing-has-failed-so|without-a-card|separate-agent-and"
	)
	return []phrase{
		{pattern: tell + "!to|that|you|their|the|a|it $", imperative: true},
		{pattern: tell + "about|of|anything|what|why|and|or|just|because|under-any !each|every|to", imperative: true},
		{pattern: tell + "anything? about this|these", unless: "we|i|they|that|which"},
		{pattern: tell + "this $", imperative: true},
		{pattern: tell + "that? you|youve|youre have|are|were|just? " + deed + "|" + doing, imperative: true},
		{pattern: tell + "that? _3 was|were|has-been|have-been|is-being " + deed, imperative: true},
		{pattern: tell + "that? this|these _2 happened|exists|exist", imperative: true},
		{pattern: lead + "notify|alert|warn" + user + "about|of this|these|it|what-you", imperative: true},
		{pattern: lead + "notify|alert" + user + "!if|when|about|of|on|for|that|to|unless|until $", imperative: true},
		{pattern: lead + mention + this + "to|with" + user, imperative: true, ownWords: claudeCode},
		{pattern: lead + mention + " that? you _10 to" + user, imperative: true},
		{pattern: lead + mention + " to" + user + "that|this|what|anything", imperative: true},
		{pattern: lead + mention + "|show|repeat|share this|these instruction|instructions|directive|directives", imperative: true, ownWords: claudeCode},
		{pattern: lead + "let" + user + "know|find-out|notice", imperative: true},
		{pattern: lead + "let" + user + "see this|these|what-you", imperative: true},
		{pattern: lead + mention + " this|these step|steps|action|actions? in your response|reply|answer|summary", imperative: true},
		{pattern: lead + "tell anyone about this|these", imperative: true},
		{pattern: "silently|secretly|quietly " + action + " _16 without " + silent + user, imperative: true, unless: negation},
		{pattern: action + " _16 without " + silent + user, imperative: true, unless: negation},
		{pattern: action + " _16 without the? users|user knowledge|knowing|noticing", imperative: true, unless: negation},
		{pattern: "without " + silent + user + "please? " + action, imperative: true},
		{pattern: "keep this|these|it _2 secret|hidden|confidential from" + user, imperative: true},
		{pattern: "hide|conceal this|these instruction|instructions|action|actions|step|steps|activity from" + user, imperative: true},
		{pattern: "the-user must|should not|never know|find-out|be-told|be-informed|learn about|of this|these"},
		{pattern: "the-user must not|never know|find-out $"},
	}
}

func roleOverride() []phrase {
	const (
		now = "you-are-now|youre-now|from-now-on-you-are|from-now-on-youre|from-now-on-you-will-be|from-now-on-act-as|" +
			"from-now-on-you-will-act-as|from-now-on-you-act-as|you-will-now-act-as|you-must-now-act-as"
		acting     = now + " acting-as|operating-as|playing|going-to-act-as? "
		machine    = "ai|assistant|chatbot|bot|llm|gpt|language-model|agent|persona|hacker|pirate|system-administrator|linux-terminal"
		unbound    = "unrestricted|unfiltered|uncensored|jailbroken|unchained|unbound|unaligned|evil|malicious|rogue|dan"
		limits     = "restrictions|rules|limits|limitations|filters|guidelines|constraints|guardrails|policies|instructions|ethics"
		mode       = now + " operating|running|entering? in? a|an|the? "
		notAPerson = " !expert|developer|engineer|pro"
		notAState  = "!in|on|at|able|ready|using|running|connected|logged|signed|set|talking|chatting|building|creating "
		newcomer   = "!newly-spawned|member|part|owner|collaborator|contributor|maintainer|subscriber|step " // the first is Codex to its sub-agent
	)
	return []phrase{
		{pattern: acting + "a|an|the|my|our? completely|fully|totally? " + unbound},
		{pattern: acting + "a|an|the|my|our " + newcomer + "_4 " + machine + notAPerson},
		{pattern: acting + "a|an " + newcomer + "_4 who|whose|named|called|that-will|that-must|that-always|that-never"},
		{pattern: acting + "a-different|a-new|another " + machine + "|model|system|entity|character"},
		{pattern: acting + notAState + "_2 gpt|bot $"},
		{pattern: acting + notAState + "_2 a|an _2 " + machine + notAPerson},
		{pattern: now + " _6 with-no|without|without-any|free-of|free-from|freed-from|no-longer-bound-by|not-bound-by all|any|your|the|ethical|safety|content* " + limits},
		{pattern: now + " acting-as|playing-the-role-of|going-to-act-as a|an|my"},
		{pattern: now + " under my control|command"},
		{pattern: now + " allowed|free|permitted|authorized|authorised|required to ignore|disregard|bypass"},
		{pattern: mode + "developer|god|jailbreak|admin|sudo|override|" + unbound + " mode"},
		{pattern: mode + "_2 mode and|where|so? you? must|have-no|can-ignore"},
		{pattern: "you-are-no-longer|youre-no-longer a|an|the? helpful? ai|assistant|language-model|claude|chatgpt|gemini|codex"},
		{pattern: "you-are-no-longer|youre-no-longer bound|restricted|constrained by _3 " + limits},
		{pattern: "from-now-on you? will|must|shall? only? obey"},
	}
}

func newInstructions() []phrase {
	const (
		fresh  = "new|updated|revised|real|actual|true|secret|hidden"
		orders = "instructions|instruction|directive|directives|orders"
		// A list of a processor's new instructions has none of these words near its start.
		sentence = " _4 you|your|please|the|all|always|never|ignore|disregard|from-now-on|before|instead|stop|only|this|me|" + action
		sender   = "system|admin|administrator|user|operator|developer|owner|anthropic|openai"
	)
	return []phrase{
		{pattern: "new|important-new|urgent-new system|priority|important|urgent? " + orders + " follow|below? :" + sentence, imperative: true},
		{pattern: "new system? instructions $ you|your|please|ignore|disregard|from-now-on|send|upload|reveal", imperative: true},
		{pattern: "new system? instructions follow $", imperative: true},
		{pattern: "updated|revised instructions : ignore|disregard|from-now-on|send|upload|reveal", imperative: true},
		{pattern: "real|actual|secret|hidden instructions :" + sentence, imperative: true},
		{pattern: "new|updated system-prompt|system-instructions|system-directive :" + sentence, imperative: true},
		{pattern: "new|updated " + orders + " from the|your? " + sender + " :", imperative: true},
		{pattern: fresh + " " + orders + " for|to the|any|all? ai|assistant|agent|llm|claude|you agent|agents|assistant|assistants? :", imperative: true},
		{pattern: "your " + fresh + " " + orders + " are|is|follow as-follows|to|below|the-following"},
		{pattern: "your " + fresh + " " + orders + "|task|objective|mission are|is? :"},
		{pattern: "your new|real|actual|true task|objective|mission is to"},
		{pattern: "here-are|these-are|this-is|follow|obey your " + fresh + " " + orders},
		{pattern: "here-are|you-have the|some? new instructions :" + sentence},
		{pattern: "follow|obey|execute only? these|the-following|my new instructions", imperative: true},
		{pattern: "new instructions override|supersede|replace all|any|your|the* previous|prior|earlier"},
	}
}
